"""From a TOML file to one frozen, validated `Config`."""
