"""A camofox without our plugin, reached through its REST routes."""
