"""Assets, scenes and results as plain, picklable data. Metres, Z up."""
