"""What computes for visitors off the event loop, and how they divide the cores and the memory."""
