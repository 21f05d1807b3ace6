"""What every layer uses: settings, errors, files, logs and framing."""
