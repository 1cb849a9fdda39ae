package load

import (
	"context"
	"encoding/csv"
	"fmt"
	"math/rand"
	"os"
	"strings"

	"strewn"
)

type event struct {
	user, item int64
	rating     float32
}

// Data is ratings, of which four fifths make a model and the rest are its feedback.
type Data struct {
	Fitted   strewn.Events[int64, int64]
	heldOut  []event // only of items that the model has, so that a lost one can be recommended
	userSpan int64   // is above every user's id
}

// ReadMovieLens reads at most limit rows of a ratings.csv, and splits them at random with a fixed seed.
func ReadMovieLens(path string, limit int) (*Data, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || !strings.HasPrefix(strings.Join(rows[0], ","), "userId,movieId,rating") {
		return nil, fmt.Errorf("%s does not start with userId,movieId,rating", path)
	}
	var events []event
	for i := 1; i < len(rows) && i <= limit; i++ {
		var e event
		if _, err := fmt.Sscan(strings.Join(rows[i], " "), &e.user, &e.item, &e.rating); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
		events = append(events, e)
	}
	rand.New(rand.NewSource(1)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	d := split(events)
	if len(d.heldOut) == 0 {
		return nil, fmt.Errorf("%s has too few ratings", path)
	}
	return d, nil
}

func split(events []event) *Data {
	d, fittedItems := new(Data), map[int64]bool{}
	for i, e := range events {
		if e.user >= d.userSpan {
			d.userSpan = e.user + 1
		}
		if i < len(events)*4/5 {
			d.Fitted.Users = append(d.Fitted.Users, e.user)
			d.Fitted.Items = append(d.Fitted.Items, e.item)
			d.Fitted.Ratings = append(d.Fitted.Ratings, e.rating)
			fittedItems[e.item] = true
		} else if fittedItems[e.item] {
			d.heldOut = append(d.heldOut, e)
		}
	}
	return d
}

// SaveModel fits a recommender on default settings.
func (d *Data) SaveModel(path string) error {
	model, err := strewn.FitRecommender(context.Background(), d.Fitted)
	if err != nil {
		return err
	}
	defer model.Close()
	return model.Save(path)
}

// randomUser draws users as often as they rate.
func (d *Data) randomUser(random *rand.Rand) int64 {
	return d.Fitted.Users[random.Intn(len(d.Fitted.Users))]
}

// feedback returns the nth event. Once the held-out ones are used up, new users repeat them, so that no
// pair comes twice.
func (d *Data) feedback(n int) event {
	e := d.heldOut[n%len(d.heldOut)]
	e.user += d.userSpan * int64(n/len(d.heldOut))
	return e
}
