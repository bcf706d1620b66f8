"""One reader for each kind of source. Each is imported only when such a source is met."""
