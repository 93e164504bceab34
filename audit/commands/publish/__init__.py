"""`publish`: writes the tags of an audited run, and the queue of its doubtful items."""
