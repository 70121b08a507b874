"""What the panel knows and does. Nothing here knows a widget, so scripts can drive it too."""
