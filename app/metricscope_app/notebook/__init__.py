"""What a dashboard needs in a notebook, where an output can outlive its page and its kernel."""
