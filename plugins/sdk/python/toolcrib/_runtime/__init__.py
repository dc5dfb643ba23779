"""What runs around a pack's own code: its imports, its HTTP clients and its export."""
