package appliance

// ExportMarks holds an empty file, of the archive's name, for each export that
// the evidence does not have yet.
const ExportMarks = StateDir + "/exports"

// EvidenceMark begins the mark of an export of the evidence. No archive's name begins with a dot.
const EvidenceMark = ".evidence-"
