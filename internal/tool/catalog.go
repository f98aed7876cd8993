package tool

func catalogTools() []Description { return nil }
