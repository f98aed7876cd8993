package snakeyaml

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// maxResolved is the longest scalar that SnakeYAML takes for a number.
const maxResolved = 1024

// The scalars of YAML 1.1, which Paper reads and package yaml does not.
var (
	nullScalar  = regexp.MustCompile(`^(~|null|Null|NULL|)$`)
	trueScalar  = regexp.MustCompile(`^(yes|Yes|YES|true|True|TRUE|on|On|ON)$`)
	falseScalar = regexp.MustCompile(`^(no|No|NO|false|False|FALSE|off|Off|OFF)$`)
	intScalar   = regexp.MustCompile(`^[-+]?(0b_*[01][01_]*|0_*[0-7][0-7_]*|0x_*[0-9a-fA-F][0-9a-fA-F_]*|0|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatScalar = regexp.MustCompile(`^[-+]?((\d[\d_]*\.[\d_]*|\.[\d_]+)([eE][-+]?\d+)?|\d[\d_]*[eE][-+]?\d+)$`)
	timeScalar  = regexp.MustCompile(`^\d{4}-(\d\d-\d\d$|\d\d?-\d\d?[Tt ])`)
)

func (d Dialect) scalar(n *yaml.Node) (any, error) {
	tag, text := "", n.Value
	if n.Style&yaml.TaggedStyle != 0 {
		tag = n.Tag
	}
	isText := tag == "!!str" || tag == "!!binary" || tag == "" && n.Style != 0
	var t time.Time
	switch {
	case isText || len(text) > maxResolved:
		return text, nil
	case tag == "!!null" || nullScalar.MatchString(text):
		return nil, nil
	case trueScalar.MatchString(text):
		return true, nil
	case falseScalar.MatchString(text):
		return false, nil
	case intScalar.MatchString(text):
		return integer(text), nil
	case (d == Configurate || tag == "!!float") && floatScalar.MatchString(text):
		return double(text)
	case timeScalar.MatchString(text) && n.Decode(&t) == nil:
		return t.UTC().Format("Mon Jan 02 15:04:05 MST 2006"), nil
	case tag != "" || text == "<<":
		return nil, fmt.Errorf("line %d: the value is not a valid %s", n.Line, n.Tag)
	}
	return text, nil
}

// integer rewrites a match of intScalar in base 10. Colons part the digits of
// a number in base 60.
func integer(text string) string {
	digits := strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":")
	n, _ := new(big.Int).SetString(digits[0], 0)
	for _, text := range digits[1:] {
		digit, _ := new(big.Int).SetString(text, 10)
		n.Mul(n, big.NewInt(60)).Add(n, digit)
	}
	if text[0] == '-' {
		n.Neg(n)
	}
	return n.String()
}

// double rewrites a match of floatScalar as Java's Double.toString does.
func double(text string) (string, error) {
	x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	switch {
	case math.IsInf(x, 0): // as a short commit ID such as 12e4567 is
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(x)), nil
	case err != nil:
		return "", fmt.Errorf("%s is not a number", text)
	}
	format := byte('E')
	if size := math.Abs(x); size == 0 || size >= 1e-3 && size < 1e7 {
		format = 'f'
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(x, format, -1, 64), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if !scientific {
		return digits, nil
	}
	power, err := strconv.Atoi(exponent)
	return digits + "E" + strconv.Itoa(power), err
}
