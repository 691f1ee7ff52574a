"""A package, so that the browser, whose event loop would block async tests, ends with it."""
