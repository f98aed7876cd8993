package core

import (
	"maps"
	"slices"
	"sync"

	"gar/internal/fault"
)

// warnings are what the owner should know about, one for each topic.
type warnings struct {
	mu      sync.Mutex
	byTopic map[string]*fault.Error
}

// set replaces the warning on a topic, or with nil clears it.
func (w *warnings) set(topic string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTopic == nil {
		w.byTopic = map[string]*fault.Error{}
	}
	if w.byTopic[topic] = fault.From(err); err == nil {
		delete(w.byTopic, topic)
	}
}

func (w *warnings) has(topic string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.byTopic[topic] != nil
}

func (w *warnings) all() (list []*fault.Error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, topic := range slices.Sorted(maps.Keys(w.byTopic)) {
		list = append(list, w.byTopic[topic])
	}
	return list
}
