module strewn

go 1.19
