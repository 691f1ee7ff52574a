"""Users, keys and workspaces, and who may do what."""
