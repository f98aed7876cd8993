package tool

func rehearsalTools() []Description { return nil }
