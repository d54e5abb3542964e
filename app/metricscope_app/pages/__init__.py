"""Components put together as pages, for a server and for a notebook."""
