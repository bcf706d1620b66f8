"""Every other route, and the web app."""
