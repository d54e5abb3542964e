"""The Search page: look an item up, mark its neighbours, and check the data."""
