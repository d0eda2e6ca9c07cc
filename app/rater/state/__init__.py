"""The learner's state: settings, the event log and its reducer, class codes and long jobs."""
