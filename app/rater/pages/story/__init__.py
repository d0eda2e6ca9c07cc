"""The story page: a guided sequence of steps through the robot and chatbot tasks."""
