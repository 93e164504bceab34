"""What a process that runs the flow needs: the run itself, Prefect's settings and client, names, and recovery."""
