"""A persona is the skills that carry one `persona:` tag."""
