"""Files on a disk and in a bucket, behind one set of operations. No other package talks to a bucket."""
