"""Writing the recipe for related tables. No label is read here, so nothing that is chosen can flatter the score."""
