"""A chain's log: its events, how they are stored, and the state that rules decide on."""
