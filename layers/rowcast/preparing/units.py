from rowcast.preparing.groups import copy_groups as copy_units

__all__ = ["copy_units"]
