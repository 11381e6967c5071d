package booking

type wireSeriesRequest struct {
	Dates []Range `json:"dates"`
	Skip  bool    `json:"skip"`
}
