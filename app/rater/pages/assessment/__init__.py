"""The assessment: five questions before the story, and five parallel ones after it."""
