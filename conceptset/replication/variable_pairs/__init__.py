"""Whether two study variables share a class: a pair model, LabelA and LabelB."""
