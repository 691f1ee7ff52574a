"""The admin chain: a verifiable log of logins, grants, keys, exports and deletions."""
