"""Named operations with closed inputs. `running` holds the table."""
