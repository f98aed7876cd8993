package audit

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/inert"
)

const day = 24 * time.Hour

var (
	age   = regexp.MustCompile(`^(\d{1,5}) ?([a-z]+) ?`)
	units = map[time.Duration]string{
		time.Second: " s sec secs second seconds ", time.Minute: " m min mins minute minutes ",
		time.Hour: " h hr hrs hour hours ", day: " d day days ", 7 * day: " w week weeks ",
	}
)

// ParseTime reads a past time as people type it, in the zone of now: an age, a
// day, a time of day, or a date with a time. The span that it names is [from, to):
// "yesterday" is a whole day, and "14:30" a whole minute.
func ParseTime(typed string, now time.Time) (from, to time.Time, _ error) {
	text := strings.ToLower(strings.Join(strings.Fields(typed), " "))
	if ago, ok := parseAge(text); ok {
		return now.Add(-ago), now.Add(-ago), nil
	}
	for word, days := range map[string]int{"today": 0, "yesterday": -1} {
		text = strings.Replace(text, word, now.AddDate(0, 0, days).Format(time.DateOnly), 1)
	}
	if from, to, ok := parseDate(text, now.Location()); ok {
		return from, to, nil
	}
	// A time of day alone is the last time that the clock showed it.
	for _, date := range []time.Time{now, now.AddDate(0, 0, -1)} {
		if from, to, ok := parseDate(date.Format(time.DateOnly)+" "+text, now.Location()); ok && !from.After(now) {
			return from, to, nil
		}
	}
	return from, to, fault.New(fault.InvalidRequest, "%q is not a time", inert.Clip(typed, 64)).
		WithHint(`write 90m, "2 days ago", today, yesterday, 14:30, 2027-01-31 or "2027-01-31 14:30"`)
}

func parseAge(text string) (total time.Duration, ok bool) {
	const longest = 100 * 365 * day
	if text == "now" {
		return 0, true
	}
	for text = strings.TrimSuffix(strings.TrimPrefix(text, "-"), " ago"); text != "" || !ok; {
		match := age.FindStringSubmatch(text)
		if match == nil {
			return 0, false
		}
		n, _ := strconv.Atoi(match[1])
		ok = false
		for unit, names := range units {
			if strings.Contains(names, " "+match[2]+" ") && time.Duration(n) <= (longest-total)/unit {
				total, ok = total+time.Duration(n)*unit, true
			}
		}
		if !ok {
			return 0, false
		}
		text = text[len(match[0]):]
	}
	return total, true
}

func parseDate(text string, zone *time.Location) (from, to time.Time, ok bool) {
	if t, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return t, t.AddDate(0, 0, 1), true
	}
	text = strings.ToUpper(text)
	if date := len(time.DateOnly); len(text) > date && text[date] == 'T' {
		text = text[:date] + " " + text[date+1:]
	}
	if before, utc := strings.CutSuffix(text, " UTC"); utc {
		text = before + "Z"
	}
	for clock, span := range map[string]time.Duration{"15:04:05": time.Second, "15:04": time.Minute, "3:04PM": time.Minute, "3PM": time.Hour} {
		for _, offset := range []string{"", "Z07:00"} {
			if t, err := time.ParseInLocation(time.DateOnly+" "+clock+offset, text, zone); err == nil {
				return t, t.Add(span), true
			}
		}
	}
	return from, to, false
}
