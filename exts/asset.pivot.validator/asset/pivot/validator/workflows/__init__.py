"""Each job as one list of steps, which every front end calls."""
