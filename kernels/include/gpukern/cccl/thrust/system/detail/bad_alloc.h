// Device code has no exceptions.
