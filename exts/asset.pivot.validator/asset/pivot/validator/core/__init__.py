"""What every layer uses: errors, settings, files, phrases and logging."""
