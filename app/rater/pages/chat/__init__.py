"""The chat page: rate a chatbot's replies, over-optimise it, and repair it."""
