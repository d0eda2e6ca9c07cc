"""The teach page: ready-made lessons, their handouts, and a form that generates lesson links."""
