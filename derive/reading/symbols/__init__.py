"""What each name is: its identity, kind, shape and domain. Others use `Survey` and `Scope`."""
