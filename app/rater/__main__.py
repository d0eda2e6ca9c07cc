from rater.cli import main

raise SystemExit(main())
