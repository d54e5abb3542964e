"""The state of the Search page: what is searched, a visitor's marks, and the answers."""
