"""The build, which renders pages, freezes Python and packages the site. Runs only on the host."""
