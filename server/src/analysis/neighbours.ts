export type { Neighbour, Neighbours, SourceFile } from "../semantic/project";
