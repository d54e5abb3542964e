"""A workshop: admission by a join code, who is in the room, and the teacher's strip."""
