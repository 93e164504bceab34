"""`audit.evaluate`: a verdict from arrays, for notebooks."""
