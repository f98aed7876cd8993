package tool

func operateTools() []Description { return nil }
