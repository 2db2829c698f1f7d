"""The web console: pages rendered from the services, whose actions call the JSON API."""
