"""From files to shards: predictions and truth, validated and matched by id. Nothing later knows about files."""
