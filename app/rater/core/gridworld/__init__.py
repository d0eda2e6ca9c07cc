"""The gridworld task: a robot moves through a room from its start square to the goal.

room    a tuple of row strings: "#" is a wall, "R" the start, "B" the goal and "=" a squeeze
square  (x, y) from the top left
route   a list of adjacent squares, both ends included
"""
