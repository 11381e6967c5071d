package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A sample is several measurements of one thing.
type sample []float64

func (s sample) median() float64 {
	if len(s) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// percentile is by nearest rank.
func (s sample) percentile(p float64) float64 {
	if len(s) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(s))[int(math.Ceil(p*float64(len(s))/100))-1]
}

func (s sample) sum() (sum float64) {
	for _, x := range s {
		sum += x
	}
	return sum
}

// over divides repeat by repeat, so that each ratio is of neighbours in time.
func (s sample) over(divisor sample) sample {
	ratios := make(sample, len(s))
	for i := range s {
		ratios[i] = s[i] / divisor[i]
	}
	return ratios
}

// spread formats the median, and the range if there is more than one measurement.
func (s sample) spread(format string) string {
	if len(s) == 1 {
		return fmt.Sprintf(format, s[0])
	}
	return fmt.Sprintf(format+" ("+format+"-"+format+")", s.median(), slices.Min(s), slices.Max(s))
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func inMilliseconds(durations []time.Duration) (s sample) {
	for _, d := range durations {
		s = append(s, milliseconds(d))
	}
	return s
}
