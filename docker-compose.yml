# Start:              docker compose up --detach
# Show the admin key: docker compose exec graphmill cat /data/admin.key
services:
  graphmill:
    build: .
    init: true
    restart: unless-stopped
    ports:
      # Only this host can connect. To serve others, put a proxy with TLS in front.
      - "127.0.0.1:8000:8000"
    environment:
      # Taken from the shell if it is set there; otherwise a key is generated at the first start.
      - GRAPHMILL_ADMIN_KEY
    volumes:
      - data:/data

volumes:
  data:
