"""The flow's file, alone: Prefect puts its folder first on the path, where a neighbour could hide a package."""
